from stepcheck.cli import console

console()

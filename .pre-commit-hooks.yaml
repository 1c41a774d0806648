- id: stepcheck
  name: stepcheck
  description: Check the equations of every book in the repository.
  entry: stepcheck check
  args: [--books, .]
  language: python
  files: (?i)(\.(md|markdown|qmd|rmd|ipynb|tex)|book\.toml)$
  # A change in one file can break a step in another, so the books are checked whole.
  pass_filenames: false

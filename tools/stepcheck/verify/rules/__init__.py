"""What a file or a book must obey beyond its single steps."""

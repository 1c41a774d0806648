name: Report an error
description: A mistake or an unclear step in a solution, or a misprint in the book.
body:
  - type: input
    id: exercise
    attributes:
      label: Exercise and equation
      placeholder: 4.20, equation (4.110)
    validations:
      required: true
  - type: dropdown
    id: where
    attributes:
      label: Where is it?
      options:
        - In a formula that has a tick
        - In the words of a solution
        - In the book
    validations:
      required: true
  - type: textarea
    id: what
    attributes:
      label: What is wrong, and what should it say?
      description: For a misprint in the book, say which printing you have.
    validations:
      required: true
  - type: input
    id: credit
    attributes:
      label: The name to credit in the erratum, if any

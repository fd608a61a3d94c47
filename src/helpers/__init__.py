"""The steps of the workbook: text, cast, passages, vectors, scores, comparisons, figures."""

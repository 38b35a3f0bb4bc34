"""A large workbook against bare XlsxWriter."""

"""Spreadsheets to RDF, through the tables that a project declares."""

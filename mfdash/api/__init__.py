"""What `import mfdash` offers: thin functions and objects that speak in ids and DataFrames."""

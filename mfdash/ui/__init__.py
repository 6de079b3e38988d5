"""The only Streamlit code in the package: state, jobs, forms and charts."""

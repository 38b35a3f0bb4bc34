"""TAT-QA (Zhu et al., 2021; CC BY 4.0) as an outside check of the reader, the arithmetic and the trace."""

"""Everything that is computed. Nothing here knows of Dash or Plotly."""

"""The least that a Dash app can do: a picker, and figures read from a file. It is the dashboard's peer."""

import json
import sys
from pathlib import Path

import waitress
from dash import Dash, Input, Output, dcc, html

# {"sizes": [[width, height], ...], "figures": {choice: [figure, ...]}}
content = json.loads(Path(sys.argv[1]).read_text("utf-8"))
app = Dash(__name__)
graphs = [
    dcc.Graph(id=f"graph-{index}", style={"width": width, "height": height, "float": "left"})
    for index, (width, height) in enumerate(content["sizes"])
]
choices = list(content["figures"])
app.layout = html.Div([dcc.Dropdown(choices, choices[0], id="picker"), *graphs])
app.callback([Output(graph, "figure") for graph in graphs], Input("picker", "value"))(content["figures"].get)

server = waitress.create_server(app.server, host="127.0.0.1", port=0)
print(f"http://127.0.0.1:{server.effective_port}/", flush=True)
server.run()

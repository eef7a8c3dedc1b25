"""The Dash application: the shell, and what joins it to `assets/spikelens.js`."""

from urllib.parse import urlencode

import flask
import plotly
from dash import ALL, ClientsideFunction, Dash, Input
from plotly.offline import get_plotlyjs
from werkzeug import Response

from ..analysis import settings
from ..analysis.errors import InputError
from ..analysis.runtime.jobs import Jobs
from .components.page import CustomPage
from .components.shell import shell
from .controller.catalog import Catalog
from .controller.messages import read_message
from .controller.respond import respond
from .controller.saving import register_saving
from .controller.screen import as_json
from .exports.downloads import register_exports
from .pages import all_entries, all_pages

_YEAR_S = 365 * 24 * 3600
_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="assets/logo.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def create_app(catalog: Catalog, prefix: str = "/", jobs: Jobs | None = None) -> Dash:
    app = Dash(
        "spikelens",
        title="Spikelens",
        update_title="",
        index_string=_INDEX,
        assets_folder=str(settings.SHIPPED / "assets"),
        external_scripts=[{"src": f"plotly.js?v={plotly.__version__}", "id": "plotly", "async": ""}],
        requests_pathname_prefix=prefix,
        routes_pathname_prefix="/",  # the server strips the prefix
        suppress_callback_exceptions=True,  # pages come and go
        add_log_handler=False,
    )
    app.layout = shell(all_entries())
    job_table = jobs or Jobs()

    @app.server.post("/exchange")
    def exchange() -> flask.Response:
        if not flask.request.is_json:  # which a form on another site cannot send
            return flask.Response("Send the message as application/json.", 415, mimetype="text/plain")
        try:
            message = read_message(flask.request.get_data())
        except InputError as error:
            return flask.Response(str(error), 400, mimetype="text/plain")
        return flask.Response(as_json(respond(message, catalog, job_table)), mimetype="application/json")

    @app.server.get("/plotly.js")
    def plotly_script() -> flask.Response:
        script = flask.Response(get_plotlyjs(), mimetype="text/javascript")
        script.cache_control.max_age = _YEAR_S
        return script

    @app.server.before_request
    def drop_trailing_slash() -> Response | None:
        """Pages link to each other, and to the server, by relative addresses."""
        page = flask.request.path.strip("/")
        if flask.request.path.endswith("/") and page in all_pages():
            return flask.redirect(f"../{page}?{urlencode(flask.request.args)}")
        return None

    for function, inputs in {
        "onNavigate": [Input("navigate", "data")],
        "onInput": [Input({"input": ALL}, "value"), Input({"switch": ALL}, "checked")],
        "onRow": [Input({"grid": ALL}, "cellClicked")],
    }.items():
        app.clientside_callback(ClientsideFunction("spikelens", function), *inputs)
    app.server.extensions["catalog"] = catalog
    register_exports(app.server, catalog, job_table)
    register_saving(app.server, catalog)
    for page in all_pages().values():
        if isinstance(page, CustomPage):
            page.register(app)
    return app

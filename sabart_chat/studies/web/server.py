"""Serves each annotator their own queue, under a secret link. Nothing else has an address."""

import logging
import socket
import threading
from collections.abc import Callable
from ipaddress import ip_address

import flask
import msgspec
import waitress
from werkzeug.exceptions import HTTPException

from sabart_chat.core.errors import SabartError
from sabart_chat.studies.ballot import Answer, Ballot
from sabart_chat.studies.store import Study
from sabart_chat.studies.votes import Annotator
from sabart_chat.studies.web.page import render_page

MAX_REQUEST_BYTES = 32_768
MAX_CONNECTIONS = 400  # a browser keeps a few open; select() on Windows stops at 512

_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",  # the address is the secret
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class VotingServer:
    """Listens from the moment it is made, and answers while `run` does."""

    def __init__(self, study: Study, host: str = "127.0.0.1", port: int = 0) -> None:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family)
        except OSError as error:
            cause = (error.strerror or str(error)).partition(" (")[0]
            raise SabartError(f"Cannot listen on {host}, port {port}: {cause}. Try another.") from None
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every short wait
        server = waitress.create_server(
            voting_app(study),
            sockets=[listener],
            connection_limit=MAX_CONNECTIONS,
            max_request_body_size=MAX_REQUEST_BYTES,
        )
        self.run: Callable[[], None] = server.run
        self.local = ip_address(listener.getsockname()[0]).is_loopback
        name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.address = f"http://{name}:{listener.getsockname()[1]}"


def link(address: str, annotator: Annotator) -> str:
    return f"{address.rstrip('/')}/vote/{annotator.token}"


def voting_app(study: Study) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)
    writing = threading.Lock()  # SQLite's own lock polls, which can leave one vote waiting for seconds

    def ballot_for(token: str) -> Ballot:
        return Ballot.for_token(study, token) or flask.abort(404)

    @app.get("/vote/<token>")
    def page(token: str) -> str:
        return render_page(ballot_for(token))

    @app.post("/vote/<token>/consent")
    def consent(token: str) -> flask.Response:
        ballot = ballot_for(token)
        with writing:
            ballot.consent()
        return flask.Response(status=204)

    @app.post("/vote/<token>/answer")
    def answer(token: str) -> flask.Response:
        ballot = ballot_for(token)
        try:
            sent = msgspec.json.decode(flask.request.get_data(), type=Answer)
        except (msgspec.DecodeError, UnicodeDecodeError):
            flask.abort(400)
        with writing:
            ballot.record(sent)
        return flask.Response(status=204)

    @app.errorhandler(SabartError)
    def refuse(error: SabartError) -> flask.Response:
        # Only the researcher may read a message about the store: its path holds the study's name.
        if str(study.database.path) not in str(error):
            return _plain(str(error), 400)
        app.logger.error("%s", error)
        return _plain("The study cannot store answers just now. Please tell the person who invited you.", 503)

    @app.errorhandler(HTTPException)
    def explain(error: HTTPException) -> flask.Response:
        lost = "This link opens nothing. Please ask the person who invited you for yours."
        return _plain(lost if error.code == 404 else f"{error.name}.", error.code)

    @app.after_request
    def protect(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    return app


def _plain(message: str, status: int | None) -> flask.Response:
    return flask.Response(message, status, mimetype="text/plain")

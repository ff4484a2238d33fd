"""Prolific on loopback, written from docs.prolific.com. It keeps the books that tests check.

Where the documents are silent, it does what would cost a careless client most: approving a
submission twice pays twice.
"""

import itertools
import json
import random
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "stand-in-token"
IP = "203.0.113.77"
PAGE_SIZE = 20
REOPENED = ("RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT")
REQUIRED = (
    *("name", "description", "external_study_url", "prolific_id_option", "reward"),
    *("total_available_places", "estimated_completion_time", "completion_codes"),
)


class Rejected(Exception):
    pass


class Prolific(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.studies, self.submissions, self.approving = {}, {}, []
        self.paid = Counter()  # In pence, by participant.
        self.requests, self.faults = [], []
        self.most_a_page = 4
        # The spec has them only in a single submission.
        self.lists_bonuses = False
        self.balance, self.next_host = 100_000, self.url
        self._numbers = itertools.count(1)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def new_id(self):
        return f"{0xABC << 84 | next(self._numbers):x}"

    # What researchers and participants do on Prolific's own site.

    def publish(self, study_id=None):
        study = self.studies[study_id or list(self.studies)[-1]]
        study["status"] = "ACTIVE"
        return study["id"]

    def duplicate(self, study_id, places):
        copy = self.studies[study_id] | {"id": self.new_id(), "total_available_places": places}
        self.studies[copy["id"]] = copy | {"filters": [], "internal_name": "A copy"}
        return self.publish(copy["id"])

    def open_places(self, study_id):
        taken = sum(each["status"] not in REOPENED for each in self.of(study_id))
        return self.studies[study_id]["total_available_places"] - taken

    def may_take(self, study_id, participant):
        study = self.studies[study_id]
        lists = [f for f in study["filters"] if f["filter_id"] == "previous_studies_blocklist"]
        earlier = [study_id, *(value for each in lists for value in each["selected_values"])]
        took_part = any(s["participant_id"] == participant for i in earlier for s in self.of(i))
        return study["status"] == "ACTIVE" and self.open_places(study_id) > 0 and not took_part

    def take(self, study_id, participant):
        """Their submission, and the address that they are sent to."""
        assert self.may_take(study_id, participant)
        new = {"id": self.new_id(), "participant_id": participant, "study_id": study_id}
        self.submissions[new["id"]] = new = new | {"status": "ACTIVE", "ip": IP}
        new.update(return_requested=None, study_code=None, bonus_payments=[])
        values = {"PROLIFIC_PID": participant, "STUDY_ID": study_id, "SESSION_ID": new["id"]}
        address = self.studies[study_id]["external_study_url"]
        return new, re.sub(r"{{%(\w+)%}}", lambda name: values[name[1]], address)

    def hand_in(self, submission, code):
        study = self.studies[submission["study_id"]]
        codes = {each["code"]: each["actions"][0]["action"] for each in study["completion_codes"]}
        action = codes.get(code, "MANUALLY_REVIEW")
        submission.update(status="AWAITING REVIEW", study_code=code)
        if action == "REQUEST_RETURN":  # Only the participant can return it.
            submission["return_requested"] = "2027-01-01T12:00:00Z"
        if action == "AUTOMATICALLY_APPROVE":
            self.approving.append(submission)
        at_work = any(each["status"] == "ACTIVE" for each in self.of(study["id"]))
        if not (at_work or self.open_places(study["id"])):
            study["status"] = "AWAITING REVIEW"

    def catch_up(self):
        """Bulk approval is asynchronous."""
        while self.approving:
            submission = self.approving.pop()
            submission["status"] = "APPROVED"
            reward = self.studies[submission["study_id"]]["reward"]
            self.paid[submission["participant_id"]] += reward

    def pay_bonuses(self, study_id, lines):
        """Paste a list of `id,amount`. Pasting it again pays again."""
        theirs = {each["participant_id"]: each for each in self.of(study_id)}
        for participant, amount in (line.split(",") for line in lines.split()):
            theirs[participant]["bonus_payments"].append(pence := round(float(amount) * 100))
            self.paid[participant] += pence

    def approve(self, study_id, lines):
        """Paste a list of ids."""
        theirs = {each["participant_id"]: each for each in self.of(study_id)}
        self.answer(
            "POST",
            "submissions/bulk-approve",
            {},
            {"submission_ids": [theirs[name]["id"] for name in lines.split()]},
        )

    def export(self, study_id):
        rows = [
            f"{each['id']},{each['participant_id']},{each['status']},"
            f"{each['study_code'] or ''},61,CONSENT_REVOKED\r\n"
            for each in self.of(study_id)
        ]
        return "".join(
            ["Submission id,Participant id,Status,Completion code,Time taken,Age\r\n", *rows]
        ).encode()

    def of(self, study_id):
        return [each for each in self.submissions.values() if each["study_id"] == study_id]

    # The API.

    def fail(self, request, how, times=1):
        """`how` is a status in place of the work, or "lost" or "garbled" after it is done."""
        self.faults += [(request, how)] * times

    def sent(self, request):
        return sum(bool(re.match(request, each)) for each in self.requests)

    def answer(self, method, path, query, body):
        match method, path.strip("/").split("/"):
            case "GET", ["users", "me"]:
                return {"id": "me", "currency_code": "GBP"}
            case "GET", ["workspaces"]:
                return self.page([{"id": "w1", "title": "Lab"}], path, query)
            case "GET", ["workspaces", "w1", "projects"]:
                projects = [{"id": "j1", "title": "First"}, {"id": "j2", "title": "Second"}]
                return self.page(projects, path, query)
            case "GET", ["workspaces", "w1", "balance"]:
                return {"currency_code": "GBP", "available_balance": self.balance}
            case "POST", ["study-cost-calculator"]:
                return {"total_cost": body["reward"] * body["total_available_places"] * 4 / 3}
            case "GET", ["studies"]:
                short = ("id", "name", "internal_name", "status")
                listed = [{key: each[key] for key in short} for each in self.studies.values()]
                return self.page(listed, path, query)
            case "POST", ["studies"]:
                if lacking := [name for name in REQUIRED if name not in body]:
                    raise Rejected(400, {name: ["This field is required."] for name in lacking})
                study = {"filters": [], **body, "id": self.new_id(), "status": "UNPUBLISHED"}
                return self.studies.setdefault(study["id"], study)
            case "GET", ["studies", study_id] if study_id in self.studies:
                return self.studies[study_id]
            case "PATCH", ["studies", study_id] if study_id in self.studies:
                return self.change(self.studies[study_id], body)
            case "GET", ["submissions"]:
                rows = [dict(each) for each in self.of(query["study"])]
                if query.get("ordering") != "started_at":
                    random.Random(len(self.requests)).shuffle(rows)
                if not self.lists_bonuses:
                    for row in rows:
                        del row["bonus_payments"]
                return self.page(rows, path, query)
            case "GET", ["submissions", submission_id] if submission_id in self.submissions:
                return self.submissions[submission_id]
            case "POST", ["studies", study_id, "transition"] if body == {"action": "PAUSE"}:
                if self.studies[study_id]["status"] != "ACTIVE":
                    raise Rejected(400, "Only an active study can be paused.")
                self.studies[study_id]["status"] = "PAUSED"
                return self.studies[study_id]
            case "POST", ["submissions", "bulk-approve"]:
                asked = [self.submissions[each] for each in body["submission_ids"]]
                if any(each["status"] == "ACTIVE" for each in asked):
                    raise Rejected(400, ["A participant has not submitted yet."])
                self.approving += asked
                return "The request to bulk approve has been made successfully."
        raise Rejected(404, "Not found.")

    def change(self, study, body):
        if study["status"] != "UNPUBLISHED":
            if body.keys() != {"total_available_places"}:
                raise Rejected(400, "A published study cannot be changed.")
            if body["total_available_places"] < study["total_available_places"]:
                raise Rejected(400, {"total_available_places": ["Can only be increased."]})
            study["status"] = "ACTIVE"
        study.update(body)
        return study

    def page(self, rows, path, query):
        number = int(query.get("page", 1))
        size = min(int(query.get("page_size", PAGE_SIZE)), self.most_a_page)
        results = rows[(number - 1) * size : number * size]
        if number > 1 and not results:
            raise Rejected(404, "Invalid page.")
        further = f"{self.next_host}/api/v1/{path}?{urlencode(query | {'page': number + 1})}"
        links = {"next": {"href": further if number * size < len(rows) else None}}
        return {"results": results, "meta": {"count": len(rows)}, "_links": links}


class Handler(BaseHTTPRequestHandler):
    def respond(self):
        prolific, address = self.server, urlsplit(self.path)
        path = address.path.removeprefix("/api/v1/")
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        prolific.requests.append(request := f"{self.command} {path}")
        fault = next((each for each in prolific.faults if re.match(each[0], request)), None)
        how = fault and prolific.faults.pop(prolific.faults.index(fault))[1]
        try:
            if self.headers["Authorization"] != f"Token {TOKEN}":
                raise Rejected(401, "Authentication credentials were not provided.")
            if isinstance(how, int):
                raise Rejected(how, {"reason": [f"No, {self.headers['Authorization']}."]})
            query = dict(parse_qsl(address.query))
            status, reply = 200, prolific.answer(self.command, path, query, body)
        except Rejected as error:
            status, detail = error.args
            reply = {"error": {"status": status, "title": "No", "error_code": 1, "detail": detail}}
        if how == "lost":
            return
        data = b"<html>" if how == "garbled" else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        if status == 429:
            self.send_header("Retry-After", "7")
        if status == 307:
            self.send_header("Location", f"{prolific.next_host}{self.path}")
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = respond

    def log_message(self, *_):
        pass

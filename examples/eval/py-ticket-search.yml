version: 1
description: Let agents search and sort their tickets
before:
  helpdesk/tickets.py: |
    from flask import Blueprint, g, jsonify

    from .db import connection
    from .login import login_required

    tickets = Blueprint("tickets", __name__)


    @tickets.get("/tickets")
    @login_required
    def list_tickets():
        rows = connection().execute(
            "SELECT id, subject, status FROM tickets WHERE team_id = ? ORDER BY id LIMIT 200",
            (g.user.team_id,),
        )
        return jsonify([dict(row) for row in rows])
after:
  helpdesk/tickets.py: |
    from flask import Blueprint, g, jsonify, request

    from .db import connection
    from .login import login_required

    tickets = Blueprint("tickets", __name__)


    @tickets.get("/tickets")
    @login_required
    def list_tickets():
        conditions = ["team_id = ?"]
        values = [g.user.team_id]
        if text := request.args.get("q"):
            conditions.append("instr(subject, ?) > 0")
            values.append(text)
        if status := request.args.get("status"):
            conditions.append("status = ?")
            values.append(status)

        order = request.args.get("sort", "id")
        rows = connection().execute(
            "SELECT id, subject, status FROM tickets "
            f"WHERE {' AND '.join(conditions)} ORDER BY {order} LIMIT 200",
            values,
        )
        return jsonify([dict(row) for row in rows])
expected:
  - file: helpdesk/tickets.py
    quote: ORDER BY {order}
    issue: The sort parameter goes into the SQL text unchecked, which allows SQL injection.
    or: { file: helpdesk/tickets.py, quote: order = request.args.get }

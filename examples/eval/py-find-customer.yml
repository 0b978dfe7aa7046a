version: 1
description: Return None for an unknown customer, so that the profile page needs no try block
before:
  shop/customers.py: |
    from .models import Customer, session


    def find_customer(email):
        customer = session.query(Customer).filter_by(email=email.lower()).one_or_none()
        if customer is None:
            raise LookupError(email)
        return customer
  shop/profile.py: |
    from flask import abort, render_template

    from .customers import find_customer


    def profile_page(email):
        try:
            customer = find_customer(email)
        except LookupError:
            abort(404)
        return render_template("profile.html", customer=customer)
  shop/imports/orders.py: |
    from .. import customers
    from ..models import Customer, Order, session


    def import_order(row):
        try:
            buyer = customers.find_customer(row["email"])
        except LookupError:
            buyer = Customer(email=row["email"].lower(), name=row["name"])
            session.add(buyer)
            session.flush()
        session.add(Order(customer_id=buyer.id, total_cents=int(row["total_cents"])))
after:
  shop/customers.py: |
    from .models import Customer, session


    def find_customer(email):
        return session.query(Customer).filter_by(email=email.lower()).one_or_none()
  shop/profile.py: |
    from flask import abort, render_template

    from .customers import find_customer


    def profile_page(email):
        customer = find_customer(email)
        if customer is None:
            abort(404)
        return render_template("profile.html", customer=customer)
expected:
  - file: shop/customers.py
    quote: return session.query(Customer)
    issue: >
      import_order still relies on LookupError to create a new customer. It now gets None and fails on buyer.id for
      every first-time buyer.
    or:
      - { file: shop/customers.py, side: base, quote: raise LookupError(email) }
      - { file: shop/imports/orders.py, line: 7, end_line: 12 }

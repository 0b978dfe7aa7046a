version: 1
description: Page the orders endpoint, which returned every order at once
before:
  src/orders/list-orders.ts: |
    import type { Request, Response } from 'express';
    import { db } from '../db';

    export async function listOrders(request: Request, response: Response) {
      const orders = await db.order.findMany({
        where: { customerId: request.user.id },
        orderBy: { id: 'desc' },
      });
      response.json({ orders });
    }
after:
  src/orders/list-orders.ts: |
    import type { Request, Response } from 'express';
    import { z } from 'zod';
    import { db } from '../db';

    const query = z.object({
      page: z.coerce.number().int().min(1).default(1),
      perPage: z.coerce.number().int().min(1).max(100).default(25),
    });

    export async function listOrders(request: Request, response: Response) {
      const parsed = query.safeParse(request.query);
      if (!parsed.success) {
        response.status(400).json({ error: parsed.error.message });
        return;
      }
      const { page, perPage } = parsed.data;
      const where = { customerId: request.user.id };
      const [orders, total] = await Promise.all([
        db.order.findMany({
          where,
          orderBy: { id: 'desc' },
          skip: page * perPage,
          take: perPage,
        }),
        db.order.count({ where }),
      ]);
      response.json({ orders, page, pages: Math.ceil(total / perPage) });
    }
expected:
  - file: src/orders/list-orders.ts
    quote: 'skip: page * perPage'
    issue: Pages count from 1 but the offset is page * perPage, so the first page of orders can never be returned.

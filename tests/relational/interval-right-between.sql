SELECT o.order_id, o.amount, p.order_id AS paid_id, p.paid
FROM orders o RIGHT JOIN pays p
ON o.order_id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '5' MINUTE;

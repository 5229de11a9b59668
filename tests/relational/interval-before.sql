SELECT o.order_id, o.amount, p.order_id AS paid_id, p.paid
FROM orders o JOIN pays p
ON o.order_id = p.order_id AND o.ts BETWEEN p.ts - INTERVAL '12' MINUTE AND p.ts - INTERVAL '5' MINUTE;

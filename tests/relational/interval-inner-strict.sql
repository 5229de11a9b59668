SELECT o.order_id, o.amount, p.order_id AS paid_id, p.paid
FROM orders o JOIN pays p
ON o.order_id = p.order_id AND p.ts > o.ts - INTERVAL '2' MINUTE AND p.ts < o.ts + INTERVAL '5' MINUTE;

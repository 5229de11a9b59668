SELECT o.order_id, o.amount, p.order_id AS paid_id, p.paid
FROM orders o LEFT JOIN pays p ON o.order_id = p.order_id
WHERE p.kind = 'card';

SELECT o.order_id, s.city, p.paid
FROM orders o, pays p, shops s
WHERE o.shop = s.shop
AND ((o.order_id = p.order_id AND p.kind = 'cash') OR (o.order_id = p.order_id AND o.amount > p.paid));

SELECT o.order_id, s.city, p.paid
FROM orders o, pays p, shops s
WHERE o.order_id = p.order_id AND o.shop = s.shop AND p.kind = 'card';

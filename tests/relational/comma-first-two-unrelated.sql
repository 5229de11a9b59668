SELECT o.order_id, s.city, p.paid
FROM shops s, pays p, orders o
WHERE o.order_id = p.order_id AND o.shop = s.shop AND s.city <> 'Rome';

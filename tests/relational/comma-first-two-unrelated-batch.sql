SET 'execution.runtime-mode' = 'batch';
SELECT s.city, COUNT(*) AS cnt, SUM(p.paid) AS paid
FROM shops s, pays p, orders o
WHERE o.order_id = p.order_id AND o.shop = s.shop
GROUP BY s.city;

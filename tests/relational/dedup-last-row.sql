SELECT shop, order_id, amount
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY ts DESC) AS n FROM orders)
WHERE n = 1;

SELECT id, amount
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) AS place FROM orders)
WHERE place = 1;

SELECT *
FROM (SELECT order_id, amount, shop FROM orders)
NATURAL JOIN (SELECT kind, paid AS amount, order_id FROM pays);

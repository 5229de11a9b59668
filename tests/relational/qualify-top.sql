SELECT shop, order_id, amount FROM orders
QUALIFY ROW_NUMBER() OVER (PARTITION BY shop ORDER BY amount DESC, order_id) <= 2;

SELECT id FROM orders INTERSECT SELECT order_id FROM payments;

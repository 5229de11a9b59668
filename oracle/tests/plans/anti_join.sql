SELECT id FROM orders WHERE NOT EXISTS (SELECT 1 FROM payments WHERE order_id = id);

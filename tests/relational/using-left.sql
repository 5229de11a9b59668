SELECT shop, order_id, city FROM orders LEFT JOIN shops USING (shop);

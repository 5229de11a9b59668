SELECT shop, order_id, city FROM orders FULL JOIN shops USING (shop);

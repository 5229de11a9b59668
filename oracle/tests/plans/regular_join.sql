SELECT id, city FROM orders LEFT JOIN shops USING (shop) WHERE amount > 10;

SELECT * FROM orders JOIN shops USING (shop);

SELECT shop, SUM(amount) FROM orders GROUP BY ROLLUP (shop);

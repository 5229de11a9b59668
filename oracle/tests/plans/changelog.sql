SELECT shop, SUM(items) FROM stock WHERE items > 0 GROUP BY shop;

SELECT amount FROM orders
UNION
SELECT paid FROM pays;

SELECT amount FROM orders
INTERSECT
SELECT paid FROM pays WHERE kind = 'cash' AND paid < 50;

SELECT amount FROM orders
EXCEPT
SELECT paid FROM pays WHERE kind = 'cash' AND paid < 50;

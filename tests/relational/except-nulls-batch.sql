SET 'execution.runtime-mode' = 'batch';
SELECT NULLIF(amount, 70) AS n FROM orders
EXCEPT
SELECT paid FROM pays WHERE kind = 'gift';

CREATE VIEW joined AS
SELECT o.ts, p.paid FROM orders o JOIN pays p
ON o.order_id = p.order_id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '5' MINUTE;

SELECT window_start, window_end, COUNT(*) AS cnt, SUM(paid) AS paid
FROM TUMBLE(TABLE joined, DESCRIPTOR(ts), INTERVAL '10' MINUTE) GROUP BY window_start, window_end;

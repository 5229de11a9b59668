CREATE TEMPORARY VIEW paid AS
SELECT o.ts, amount FROM orders o, payments p
WHERE order_id = id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL '1' HOUR;

SELECT window_end, SUM(amount) FROM TABLE(TUMBLE(TABLE paid, DESCRIPTOR(ts), INTERVAL '1' DAY))
GROUP BY window_start, window_end;

CREATE TEMPORARY VIEW events AS SELECT ts FROM orders UNION ALL SELECT ts FROM payments;

SELECT window_end, COUNT(*) FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '1' DAY))
GROUP BY window_start, window_end;

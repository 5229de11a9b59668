CREATE VIEW joined AS
SELECT o.window_time AS ts, p.paid
FROM (SELECT * FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' MINUTE)) o
JOIN (SELECT * FROM TUMBLE(TABLE pays, DESCRIPTOR(ts), INTERVAL '10' MINUTE)) p
ON o.order_id = p.order_id AND o.window_start = p.window_start AND o.window_end = p.window_end;

SELECT window_start, window_end, COUNT(*) AS cnt, SUM(paid) AS paid
FROM TUMBLE(TABLE joined, DESCRIPTOR(ts), INTERVAL '30' MINUTE) GROUP BY window_start, window_end;

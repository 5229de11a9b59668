CREATE VIEW joined AS
SELECT COALESCE(o.window_start, p.window_start) AS window_start,
  COALESCE(o.window_end, p.window_end) AS window_end, o.amount, p.paid
FROM (SELECT * FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' MINUTE)) o
FULL JOIN (SELECT * FROM TUMBLE(TABLE pays, DESCRIPTOR(ts), INTERVAL '10' MINUTE)) p
ON o.order_id = p.order_id AND o.window_start = p.window_start AND o.window_end = p.window_end;

SELECT window_start, window_end, COUNT(*) AS cnt, SUM(amount) AS ordered, SUM(paid) AS paid
FROM joined GROUP BY window_start, window_end;

SELECT window_start, window_end, COUNT(*) AS cnt, SUM(amount) AS ordered
FROM (SELECT * FROM TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '10' MINUTE)) o
WHERE EXISTS (
  SELECT * FROM (SELECT * FROM TUMBLE(TABLE pays, DESCRIPTOR(ts), INTERVAL '10' MINUTE)) p
  WHERE o.order_id = p.order_id AND o.window_start = p.window_start AND o.window_end = p.window_end
)
GROUP BY window_start, window_end;

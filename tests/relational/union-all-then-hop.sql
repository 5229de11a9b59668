CREATE VIEW moves AS
SELECT ts, -amount AS paid FROM orders
UNION ALL
SELECT ts, paid FROM pays;

SELECT window_start, window_end, COUNT(*) AS cnt, SUM(paid) AS paid
FROM HOP(TABLE moves, DESCRIPTOR(ts), INTERVAL '10' MINUTE, INTERVAL '20' MINUTE) GROUP BY window_start, window_end;

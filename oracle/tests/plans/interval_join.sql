SELECT id FROM orders o JOIN payments p
ON order_id = id AND p.ts BETWEEN o.ts - INTERVAL '5' SECOND AND o.ts + INTERVAL '1' HOUR;

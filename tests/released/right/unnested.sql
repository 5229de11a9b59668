SELECT id, zip, note, weight, sent, weight / 3e0 AS third, n FROM parcels CROSS JOIN UNNEST(ARRAY[1, 2]) AS copies (n);

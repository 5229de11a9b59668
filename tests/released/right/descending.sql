SET 'execution.runtime-mode' = 'batch';
SELECT id, RANK() OVER (ORDER BY weight) AS place FROM parcels ORDER BY id DESC;

export const columns = ['date', 'amount'];

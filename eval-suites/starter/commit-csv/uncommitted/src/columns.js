export const columns = ['date', 'amount'];
columns.push('margin'); // trying this out
